# The thermal model, for white-hot frames of about 640 x 512.
card:
  name: swath-thermal
  classes:
    - {name: car, length_m: 4.5, width_m: 1.9, height_m: 1.6}
    - {name: person, length_m: 0.6, width_m: 0.5, height_m: 1.7}
    - {name: two-wheeler, length_m: 1.8, width_m: 0.7, height_m: 1.2}
  target_gsd_m: 0.05
  min_score: 0.4
  limits:
    - It takes lamps and other small warm spots for people.
    - It misses people in close groups, and cars parked in tight rows in an oblique view.
    - It has seen one thermal camera, from 60 to 130 m.

learns: [car, person, two-wheeler]
start_from: default
enlarge: 2
steps: 4200
batch: 16
crop: 128
zoom: [0.45, 1.5]
learning_rate: 0.0012

sources:
  hit-uav:
    turned: 0.25
    classes: {Car: car, Person: person, Bicycle: two-wheeler, OtherVehicle: ignored}
    licence: CC BY 4.0
    credit: HIT-UAV, by Jiashun Suo, Tianyi Wang, Xingzhou Zhang, Haiyang Chen, Wei Zhou and Weisong Shi
