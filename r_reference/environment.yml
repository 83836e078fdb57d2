# R and the reference packages. grpreg is built for R 4.3 only.
# penalizedLDA is not on conda-forge: add it from R with install.packages("penalizedLDA").
name: pyrtree-r
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - r-base=4.3
  - rpy2
  - r-mass
  - r-rpart
  - r-grpreg
  - r-bnlearn
  - r-mlbench
