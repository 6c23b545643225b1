# A second stage for the types that the default model's sources label.
card:
  name: vehicle-types
  levels: [type, kind]
  leaves:
    - [car, light vehicle]
    - [van, light vehicle]
    - [truck, heavy vehicle]
    - [bus, heavy vehicle]
    - [motorcycle, cycle]
    - [bicycle, cycle]
    - [tricycle, cycle]
    - [boat, watercraft]
    - [jet ski, watercraft]
    - [plane, aircraft]

steps: 1500
batch: 64
crop: 64
learning_rate: 0.001

sources:
  visdrone:
    classes:
      {car: car, van: van, truck: truck, bus: bus, motor: motorcycle, bicycle: bicycle,
       tricycle: tricycle, awning-tricycle: tricycle}
    licence: non-commercial use
    credit: VisDrone2019-DET, by the AISKYEYE team (Tianjin University)
  aerial-cars:
    classes: {car: car, minibus: van, truck: truck, bus: bus}
    licence: CC BY-SA (Minsk), CC BY 3.0 (KIT AIS)
    credit: Yauhen Kharuzhy and the Minsk OpenStreetMap community; KIT AIS
  aerial-maritime:
    classes: {car: car, boat: boat, jetski: jet ski}
    licence: MIT
    credit: Aerial Maritime Drone, by Jacob Solawetz and the Roboflow team
  dota:
    classes: {ship: boat, plane: plane}
    licence: academic use only
    credit: DOTA v1.0, by Gui-Song Xia, Xiang Bai, Jian Ding and co-authors (Wuhan University)
  songdo:
    weight: 0
    classes: {Bus: bus, Truck: truck, Motorcycle: motorcycle}
  drashti-4k:
    weight: 0
    classes: {SUV: car, Sedan: car, Van: van, Tanker: truck, Truck: truck, MotorCycle: motorcycle}
