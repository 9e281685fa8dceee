"""From a user's file to a data set: readers, splits and the catalogue of named sets."""
