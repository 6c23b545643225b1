# MAR20 in one stage, with each type as a class. Score it with `swath eval --metric voc07`.
# With no target GSD, a class's length only sizes the tiles' overlap, at 10 pixels a metre.
card:
  name: mar20
  classes:
    - &aircraft {name: A1, length_m: 15, width_m: 13, height_m: 5}
    - {<<: *aircraft, name: A2}
    - {<<: *aircraft, name: A3}
    - {<<: *aircraft, name: A4}
    - {<<: *aircraft, name: A5}
    - {<<: *aircraft, name: A6}
    - {<<: *aircraft, name: A7}
    - {<<: *aircraft, name: A8}
    - {<<: *aircraft, name: A9}
    - {<<: *aircraft, name: A10}
    - {<<: *aircraft, name: A11}
    - {<<: *aircraft, name: A12}
    - {<<: *aircraft, name: A13}
    - {<<: *aircraft, name: A14}
    - {<<: *aircraft, name: A15}
    - {<<: *aircraft, name: A16}
    - {<<: *aircraft, name: A17}
    - {<<: *aircraft, name: A18}
    - {<<: *aircraft, name: A19}
    - {<<: *aircraft, name: A20}
  target_gsd_m: null
  min_score: 0.3

backbone: resnet50.a1_in1k
width: 192
steps: 20000
batch: 16
crop: 512
zoom: [0.7, 1.4]
learning_rate: 0.0005

sources:
  MAR20:
    folder: .
    licence: CC BY-NC 4.0
    credit: MAR20, by Yu and co-authors
