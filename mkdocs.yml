site_name: crosstensor
strict: true
theme: readthedocs
validation:
  anchors: warn
  omitted_files: warn
nav:
  - index.md
  - tutorial.md
  - choosing.md
  - backends.md
  - moving.md
  - devices.md
  - sparse.md
  - shapes.md
  - functions.md
  - arrays.md
  - numpy.md
  - support.md
  - batching.md
  - models.md
  - onnx.md
  - gradients.md
  - random.md
  - loops.md
  - migrating.md
  - mxnet.md
  - keras.md
  - testing.md
  - conformance.md
  - adapters.md
  - architecture.md
  - performance.md
  - comparison.md
  - limits.md
  - glossary.md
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
