"""The learning algorithms, as functions on arrays, such as `fit_ridge`, `fit_svm`, `fit_network`.

In all of them x has an example in each row. A vector of integers y holds class numbers, from 0;
any other y holds regression targets, in a column for each output.
"""
