# For `--sdm conda`: what varimap's own steps import. Benchmarks never run in it.
# varimap itself is not listed, as Snakemake hands each step the copy that started the workflow.
channels: [conda-forge]
dependencies:
  - python >=3.11,<3.14
  - charset-normalizer >=3.4
  - jinja2 >=3.1
  - matplotlib-base >=3.9
  - numba >=0.60
  - numpy >=2.0
  - openpyxl >=3.1
  - pandas >=3.0
  - pillow >=10
  - plotly >=6
  - pooch >=1.8
  - pyarrow >=17
  - pydantic >=2.11
  - pyyaml >=6
  - requests >=2.28
  - rich >=13
  - scikit-learn >=1.6
  - scipy >=1.15
  - simpleeval >=1.0
  - threadpoolctl >=3
  - pip
  - pip: ['pydoe>=1.0']  # conda-forge's is too old
