# Least squares in closed form. On all rows, the weights are those of R's lm(Employed ~ ., longley).
data: {path: longley, target: Employed, test: none}
validation: none
model: {type: linear}
