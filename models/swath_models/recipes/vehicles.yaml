# The shipped model: road vehicles with four wheels or more, seen from a drone.
card:
  name: swath-vehicles
  classes:
    - {name: car, length_m: 4.5, width_m: 1.9, height_m: 1.6}
    - {name: large-vehicle, length_m: 12.0, width_m: 2.6, height_m: 3.4}
  target_gsd_m: 0.10
  min_score: 0.4

backbone: mobilenetv4_conv_small.e2400_r224_in1k
width: 48
steps: 12000
batch: 32
crop: 256
learning_rate: 0.002

sources:
  dota:
    weight: 27
    gsd_m: 0.13
    classes: {small-vehicle: car, large-vehicle: large-vehicle}
    exclude: [P0706]
    licence: academic use only
    credit: DOTA v1.0, by Gui-Song Xia, Xiang Bai, Jian Ding and co-authors (Wuhan University)
  cars-bev:
    weight: 11
    gsd_m: 0.08
    classes: {car: car}
    credit: labelled by Antoine Keller; video by Leonard Suchanek and Ta Dream
  ucas-aod:
    weight: 7
    gsd_m: 0.07
    classes: {1: car}
    credit: UCAS-AOD, University of Chinese Academy of Sciences
  aerial-cars:
    weight: 13
    gsd_m: 0.08
    classes: {0: car, 1: large-vehicle, 2: large-vehicle, 3: any}
    licence: CC BY-SA (Minsk), CC BY 3.0 (KIT AIS)
    credit: Yauhen Kharuzhy and the Minsk OpenStreetMap community; KIT AIS
  visdrone:
    weight: 13
    gsd_m: 0.06
    classes:
      {0: ignore, 4: car, 5: car, 6: large-vehicle, 7: ignore, 8: ignore, 9: large-vehicle, 11: ignore}
    licence: non-commercial use
    credit: VisDrone2019-DET, by the AISKYEYE team (Tianjin University)
  cats-madison:
    weight: 10
    gsd_m: 0.047
    classes: {car: any}
    credit: CATS Lab, University of Wisconsin-Madison
  aerial-maritime:
    weight: 4
    gsd_m: 0.03
    classes: {car: car}
    licence: MIT
    credit: Aerial Maritime Drone, by Jacob Solawetz and the Roboflow team
  hit-uav:
    weight: 5
    gsd_m: 0.08
    classes: {Car: car, OtherVehicle: any, DontCare: ignore}
    licence: CC BY 4.0
    credit: HIT-UAV, by Jiashun Suo, Tianyi Wang, Xingzhou Zhang, Haiyang Chen, Wei Zhou and Weisong Shi
  backgrounds:
    weight: 10
    gsd_m: 0.06
    negatives: true
    licence: CC BY 3.0, CC0 1.0 and MIT
    credit: Andrew Zaborowski (OpenStreetMap-PL), Dennis Baldwin, OpenDroneMap contributors, UASLab
  songdo:
    classes: {0: car, 1: large-vehicle, 2: large-vehicle, 3: ignore}
  drashti-4k:
    classes:
      SUV: car
      Sedan: car
      Van: car
      Tanker: large-vehicle
      Truck: large-vehicle
      AutoRicksaw: ignore
      MotorCycle: ignore
