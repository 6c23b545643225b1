# CODrone. Each frame's altitude and angle come from its name, and set the scale of its crops.
card:
  name: codrone
  classes:
    - {name: car, length_m: 4.5, width_m: 1.9, height_m: 1.6}
    - {name: truck, length_m: 8, width_m: 2.5, height_m: 3.2}
    - {name: traffic-sign, length_m: 2, width_m: 0.5, height_m: 2}
    - {name: people, length_m: 0.6, width_m: 0.5, height_m: 1.7}
    - {name: motor, length_m: 1.9, width_m: 0.7, height_m: 1.3}
    - {name: bicycle, length_m: 1.7, width_m: 0.6, height_m: 1.1}
    - {name: traffic-light, length_m: 1.2, width_m: 0.4, height_m: 1}
    - {name: tricycle, length_m: 2.8, width_m: 1.2, height_m: 1.6}
    - {name: bridge, length_m: 15, width_m: 6, height_m: 5}
    - {name: bus, length_m: 12, width_m: 2.6, height_m: 3.2}
    - {name: boat, length_m: 6, width_m: 2, height_m: 1.5}
    - {name: ship, length_m: 15, width_m: 5, height_m: 5}
  target_gsd_m: 0.03
  min_score: 0.3

backbone: resnet50.a1_in1k
width: 192
steps: 90000
batch: 16
crop: 768
zoom: [0.5, 2.0]
learning_rate: 0.0005

sources:
  CODrone:
    folder: .
    pose: {hfov_deg: 74}
    turned: 0.3
    licence: CC BY-NC-SA 4.0
    credit: CODrone, by its authors
