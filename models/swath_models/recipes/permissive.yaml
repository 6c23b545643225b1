# The default model's recipe, on only the sources whose licences allow weights to be redistributed.
extends: default
card:
  name: swath-permissive

sources:
  dota: {weight: 0}
  cars-bev: {weight: 0}
  ucas-aod: {weight: 0}
  visdrone: {weight: 0}
  cats-madison: {weight: 0}
  aerial-cars: {weight: 50}
  aerial-maritime: {weight: 12}
  hit-uav: {weight: 25}
