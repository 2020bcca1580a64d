version: 1
out-dir: generated

models:
  - model: ../digits/digits.tflite
    class-names: ../digits/labels.txt
    max-flash: 16KiB
    max-ram: 4KiB
    targets:
      - target: cortex-m4f
        max-cycles: 150k
      - cortex-m0plus
    vectors:
      - input: ../digits/seven.npy
        expect: seven_scores.csv
      - input: ../digits/test_images.npy
        labels: ../digits/test_classes.txt
        min-accuracy: 95%
