# DOTA v1.0, at each image's own scale. Score it with `swath eval --preset dota`.
# With no target GSD, a class's length only sizes the tiles' overlap, at 10 pixels a metre.
card:
  name: dota
  classes:
    - {name: plane, length_m: 12, width_m: 11, height_m: 4}
    - {name: baseball-diamond, length_m: 12, width_m: 12, height_m: 1}
    - {name: bridge, length_m: 8, width_m: 3, height_m: 5}
    - {name: ground-track-field, length_m: 20, width_m: 10, height_m: 1}
    - {name: small-vehicle, length_m: 2.5, width_m: 1.2, height_m: 1.5}
    - {name: large-vehicle, length_m: 7, width_m: 2, height_m: 3}
    - {name: ship, length_m: 5, width_m: 2, height_m: 3}
    - {name: tennis-court, length_m: 15, width_m: 7, height_m: 1}
    - {name: basketball-court, length_m: 15, width_m: 8, height_m: 1}
    - {name: storage-tank, length_m: 3, width_m: 3, height_m: 3}
    - {name: soccer-ball-field, length_m: 20, width_m: 13, height_m: 1}
    - {name: roundabout, length_m: 6, width_m: 6, height_m: 1}
    - {name: harbor, length_m: 15, width_m: 4, height_m: 1}
    - {name: swimming-pool, length_m: 5, width_m: 3, height_m: 1}
    - {name: helicopter, length_m: 7, width_m: 2, height_m: 3}
  target_gsd_m: null
  min_score: 0.3

backbone: resnet50.a1_in1k
width: 192
steps: 90000
batch: 8
crop: 1024
zoom: [0.5, 1.5]
learning_rate: 0.0005

sources:
  DOTA:
    folder: .
    licence: academic use only
    credit: DOTA, by Gui-Song Xia, Xiang Bai, Jian Ding and co-authors (Wuhan University)
