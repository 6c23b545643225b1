# FGVC-Aircraft. The leaves come from its own lists.
card:
  name: fgvc-aircraft
  levels: [variant, family, manufacturer]

backbone: resnet50.a1_in1k
steps: 10000
batch: 32
crop: 448
learning_rate: 0.0005

sources:
  FGVC-Aircraft:
    folder: .
    licence: non-commercial research only
    credit: FGVC-Aircraft, by Maji, Kannala, Rahtu, Blaschko and Vedaldi
