site_name: crosstensor
strict: true
theme: readthedocs
validation:
  anchors: warn
  omitted_files: warn
nav:
  - Starting:
      - index.md
      - tutorial.md
      - backends.md
      - limits.md
  - Tensors:
      - functions.md
      - arrays.md
      - numpy.md
      - shapes.md
      - sparse.md
      - moving.md
      - devices.md
  - Models and training:
      - models.md
      - onnx.md
      - gradients.md
      - loops.md
      - random.md
      - batching.md
  - Old code:
      - migrating.md
      - mxnet.md
      - keras.md
  - Checking:
      - testing.md
      - conformance.md
      - support.md
      - performance.md
  - Extending:
      - adapters.md
      - architecture.md
      - glossary.md
  - Reference:
      - reference.md
exclude_docs: fences.py
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [core]
          options:
            show_root_heading: true
            show_root_full_path: true
            show_source: false
            separate_signature: false
            filters: public
            extensions: [docs/fences.py]
