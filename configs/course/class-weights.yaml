# Errors on one class count five times as much; `balanced` would weigh classes by their rarity.
data: iris
model: {type: svm, C: 1, class_weight: {virginica: 5}}
