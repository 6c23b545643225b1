# The default model. The card holds those of the learnt classes that are good enough to ship.
card:
  name: swath-default
  classes:
    # The best F1 of the sources that label every vehicle. Those that do not would push it higher.
    - {name: car, length_m: 4.5, width_m: 1.9, height_m: 1.6, min_score: 0.55}
    - {name: large-vehicle, length_m: 12.0, width_m: 2.6, height_m: 3.4, min_score: 0.55}
  target_gsd_m: 0.10
  min_score: 0.55
  limits:
    - It does not report people, two-wheelers or boats.
    - In drone frames it often calls a bus or a small lorry a car.
    - It misses far and half-hidden cars in oblique views, and can box windows and roof units.
    - It has seen little night, snow or rain.

learns: [car, truck, bus, two-wheeler, person, boat]
groups:
  large-vehicle: [truck, bus]
  vehicle: [car, truck, bus]
ruler: car
steps: 12000
batch: 32
crop: 256
learning_rate: 0.002

sources:
  dota:
    weight: 25
    gsd_m: 0.13
    classes: {small-vehicle: car, large-vehicle: large-vehicle, ship: boat}
    unlabelled: [two-wheeler, person]
    unlabelled_in: {P0706: [vehicle], P0129: [vehicle]} # marinas, with only their boats labelled
    licence: academic use only
    credit: DOTA v1.0, by Gui-Song Xia, Xiang Bai, Jian Ding and co-authors (Wuhan University)
  cars-bev:
    weight: 9
    gsd_m: 0.08
    classes: {car: car}
    unlabelled: [large-vehicle, two-wheeler, person]
    credit: labelled by Antoine Keller; video by Leonard Suchanek and Ta Dream
  ucas-aod:
    weight: 6
    gsd_m: 0.07
    classes: {1: car}
    unlabelled: [large-vehicle, two-wheeler, person]
    credit: UCAS-AOD, University of Chinese Academy of Sciences
  aerial-cars:
    weight: 12
    gsd_m: 0.08
    classes: {car: car, truck: truck, bus: bus, minibus: vehicle}
    pose: {hfov_deg: 66.5} # completes the pose of the stills, which are all in val
    unlabelled: [two-wheeler, person]
    licence: CC BY-SA (Minsk), CC BY 3.0 (KIT AIS)
    credit: Yauhen Kharuzhy and the Minsk OpenStreetMap community; KIT AIS
  visdrone:
    weight: 18
    gsd_m: 0.06
    turned: 0.35
    classes:
      {car: car, van: car, truck: truck, bus: bus, pedestrian: person, people: person,
       bicycle: two-wheeler, motor: two-wheeler, tricycle: ignored, awning-tricycle: ignored}
    licence: non-commercial use
    credit: VisDrone2019-DET, by the AISKYEYE team (Tianjin University)
  cats-madison:
    weight: 8
    gsd_m: 0.047
    classes: {car: vehicle}
    unlabelled: [two-wheeler, person]
    credit: CATS Lab, University of Wisconsin-Madison
  aerial-maritime:
    weight: 7
    gsd_m: 0.03
    classes: {car: car, boat: boat, jetski: boat, lift: ignored}
    unlabelled: [two-wheeler, person]
    licence: MIT
    credit: Aerial Maritime Drone, by Jacob Solawetz and the Roboflow team
  hit-uav:
    scored: false # thermal frames have a model of their own
    weight: 5
    gsd_m: 0.08
    turned: 0.35
    classes: {Car: car, OtherVehicle: vehicle, Person: person, Bicycle: two-wheeler}
    licence: CC BY 4.0
    credit: HIT-UAV, by Jiashun Suo, Tianyi Wang, Xingzhou Zhang, Haiyang Chen, Wei Zhou and Weisong Shi
  backgrounds:
    weight: 10
    gsd_m: 0.06
    negatives: true
    licence: CC BY 3.0, CC0 1.0 and MIT
    credit: Andrew Zaborowski (OpenStreetMap-PL), Dennis Baldwin, OpenDroneMap contributors, UASLab
  songdo:
    weight: 0
    pose: {altitude_m: 128, hfov_deg: 72}
    classes: {Car: car, Bus: bus, Truck: truck, Motorcycle: two-wheeler}
    unlabelled: [person]
  drashti-4k:
    weight: 0
    pose: {hfov_deg: 63} # from the length of its cars
    classes:
      {SUV: car, Sedan: car, Van: car, Tanker: truck, Truck: truck, AutoRicksaw: ignored,
       MotorCycle: two-wheeler}
    unlabelled: [person]
