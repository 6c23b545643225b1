# MAR20's types as a second stage, behind any detector that finds aircraft.
card:
  name: mar20-types
  levels: [type]
  leaves:
    [[A1], [A2], [A3], [A4], [A5], [A6], [A7], [A8], [A9], [A10],
     [A11], [A12], [A13], [A14], [A15], [A16], [A17], [A18], [A19], [A20]]

backbone: resnet18.a1_in1k
steps: 10000
batch: 64
crop: 160
learning_rate: 0.001

sources:
  MAR20:
    folder: .
    licence: CC BY-NC 4.0
    credit: MAR20, by Yu and co-authors
