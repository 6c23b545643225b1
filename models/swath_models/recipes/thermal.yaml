# The thermal model, for white-hot frames of about 640 x 512.
card:
  name: swath-thermal
  classes:
    - {name: car, length_m: 4.5, width_m: 1.9, height_m: 1.6}
    - {name: person, length_m: 0.6, width_m: 0.5, height_m: 1.7}
    - {name: two-wheeler, length_m: 1.8, width_m: 0.7, height_m: 1.2}
  target_gsd_m: 0.05
  min_score: 0.4

learns: [car, person, two-wheeler]
enlarge: 2
steps: 4400
batch: 16
crop: 128
zoom: [0.55, 1.6]
learning_rate: 0.0015

sources:
  hit-uav:
    turned: 0.25
    classes: {Car: car, Person: person, Bicycle: two-wheeler, OtherVehicle: ignored}
    licence: CC BY 4.0
    credit: HIT-UAV, by Jiashun Suo, Tianyi Wang, Xingzhou Zhang, Haiyang Chen, Wei Zhou and Weisong Shi
