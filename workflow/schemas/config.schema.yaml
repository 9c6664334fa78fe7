$schema: https://json-schema.org/draft/2020-12/schema
description: >-
  The configuration of npgene, and the one source of its defaults. A key's `stage` says which rules
  depend on it; without one, all from split_samples on. The scorers are those of npgene's registry.
type: object
additionalProperties: false
required: [contrasts]
properties:
  expression:
    stage: input
    description: the path of the expression file
    type: string
    minLength: 1
  scale:
    stage: input
    description: counts, log_counts, linear, log or other, to say what the values are
    enum: [counts, log_counts, linear, log, other]
  samples:
    stage: input
    description: the path of the sample sheet
    type: string
    minLength: 1
  contrasts:
    stage: none
    description: one or more comparisons by name, each with a `column` and a `protected` label
    type: object
    minProperties: 1
    additionalProperties:
      description: a `column`, and its `protected` label, `each` or a `priority`
      type: object
      additionalProperties: false
      if: {not: {anyOf: [{required: [time]}, {required: [event]}, {required: [within]}]}}
      then: {required: [column], properties: {column: {description: the column of labels}}}
      properties:
        column: &column
          description: the name of a column, in quotes if it looks like a number
          type: string
          minLength: 1
        protected: &class
          description: "a label, a list of them, or bounds as {at_least: 3}; quote what looks like a date"
          type: [string, number, boolean, array, object]
          minItems: 1
          items: &label {type: [string, number, boolean]}
          minProperties: 1
          additionalProperties: false
          properties: {at_least: &bound {description: a number, type: number}, at_most: *bound}
        other: *class
        time: *column
        event: *column
        within:
          description: the horizon, a positive number in the unit of `time`
          type: number
          exclusiveMinimum: 0
        event_labels:
          description: the labels that mean that the event happened, such as [2]
          type: array
          minItems: 1
          items: *label
        positive:
          enum: [protected, other]
        each: {description: true or false, type: boolean}
        priority:
          description: a list of two or more labels, from gravest to least grave
          type: array
          minItems: 2
          uniqueItems: true
          items: *label
        names:
          description: "what to call the classes, as {protected: aggressive, other: luminal}"
          type: object
          additionalProperties: false
          properties: {protected: &text {type: string, minLength: 1}, other: *text}
        alpha: &alphas
          description: a list of 1 to 20 numbers between 0 and 1, such as [0.1, 0.05]
          type: array
          minItems: 1
          maxItems: 20
          items: &probability
            description: a number between 0 and 1, such as 0.05
            type: number
            exclusiveMinimum: 0
            exclusiveMaximum: 1
        prevalence: *probability
        rule_in: *probability
        where:
          description: "the labels that a row must have, as {cell_type: T}"
          type: object
          default: {}
          additionalProperties: *class
        costs:
          description: "the cost of each mistake, as {protected: 10, other: 1}"
          type: object
          additionalProperties: false
          required: [protected, other]
          properties:
            protected: &cost
              description: a positive number
              type: number
              exclusiveMinimum: 0
            other: *cost
  gene_sets:
    stage: gene_sets
    description: "the sets to rank, as {files: [hallmark.gmt]}"
    type: object
    additionalProperties: false
    required: [files]
    properties:
      files:
        description: a list of paths of GMT files or two-column tables
        type: array
        minItems: 1
        uniqueItems: true
        items:
          type: string
          minLength: 1
      scorer: {default: lda}
      min_size:
        description: a whole number of genes from 1 to 2,000
        type: integer
        minimum: 1
        maximum: 2000
        default: 5
      max_size:
        description: a whole number of genes, at least 1
        type: integer
        minimum: 1
        default: 500
      random_sets:
        description: a whole number from 0 to 100,000
        type: integer
        minimum: 0
        maximum: 100000
        default: 99
  holdout:
    description: "cross, auto, {fraction: 0.5} or {column: cohort, value: validation}"
    type: [object, string]
    pattern: ^(auto|cross)$
    additionalProperties: false
    minProperties: 1
    dependentRequired: {column: [value], value: [column]}
    not: {type: object, required: [fraction, column]}
    properties:
      fraction: *probability
      column: *column
      value: *class
  normalise:
    enum: [ratios, library]
  subject: *column
  shared_subjects:
    description: true if a name that is in two cohorts is one person, and else false
    type: boolean
  batch: *column
  site: *column
  cohorts:
    stage: input
    description: "cohorts by name, each with the keys of an input, as {tcga: {expression: a.tsv, scale: counts}}"
    type: object
    minProperties: 1
    additionalProperties: {type: object, additionalProperties: false, required: [expression, scale]}
  layer:
    stage: input
    description: the name of a layer, assay or R object, or raw
    type: string
  sample_column: {<<: *column, stage: input}
  feature_column: {<<: *column, stage: input}
  value_column: {<<: *column, stage: input}
  annotation:
    stage: input
    description: the path of a file of symbols for the genes, or of genes for the transcripts
    type: string
    minLength: 1
  orientation:
    stage: input
    enum: [genes_in_rows, genes_in_columns]
  genes:
    stage: genes
    description: "how genes are scored, as {scorer: auto, max_missing: 0.2}"
    type: object
    additionalProperties: false
    default: {}
    properties:
      scorer: {default: auto}
      max_missing:
        description: a fraction from 0 to 1
        type: number
        minimum: 0
        maximum: 1
        default: 0.2
  alpha:
    <<: *alphas
    default: [0.05]
  delta:
    <<: *probability
    default: 0.05
  rank_by:
    enum: [expected_type2_error, type2_error, type2_umbrella, classical_error, cost_error, auc]
    default: expected_type2_error
  splits:
    description: a whole number from 1 to 1,000
    type: integer
    minimum: 1
    maximum: 1000
    default: 11
  permutations:
    description: auto, or a whole number from 0 to 10,000
    type: [integer, string]
    pattern: ^auto$
    minimum: 0
    maximum: 10000
    default: auto
  top:
    stage: certify
    description: a whole number from 0 to 100
    type: integer
    minimum: 0
    maximum: 100
    default: 5
  certify:
    stage: certify
    description: a list of up to 100 genes or gene sets
    type: array
    maxItems: 100
    items: &name
      description: a name, in quotes if it looks like a date
      type: [string, integer]
    default: []
  signatures:
    stage: certify
    description: "files of a gene and a weight on each line, by name, as {GGI: ggi.tsv}"
    type: object
    maxProperties: 100
    additionalProperties: {description: the path of a file, type: string, minLength: 1}
  covariates:
    stage: panel
    description: a list of up to 20 columns, such as [age, grade]
    type: array
    maxItems: 20
    uniqueItems: true
    items: *column
  panel:
    stage: panel
    description: "false, or how the panel is chosen, as {size: auto, max_size: 20}"
    type: [object, boolean]
    additionalProperties: false
    default: {}
    properties:
      size:
        description: auto, or a whole number from 1 to 200
        type: [integer, string]
        pattern: ^auto$
        minimum: 1
        maximum: 200
        default: auto
      max_size:
        description: a whole number from 1 to 200
        type: integer
        minimum: 1
        maximum: 200
        default: 20
      include: {type: array, items: *name, default: []}
      exclude: {type: array, items: *name, default: []}
      candidates:
        description: a list of genes, or the path of a file with one on each line
        type: [string, array]
        items: *name
  shards:
    stage: none
    description: a whole number from 1 to 1,000
    type: integer
    minimum: 1
    maximum: 1000
    default: 1
  seed:
    description: a whole number, 0 or more
    type: integer
    minimum: 0
    default: 0
  outdir:
    stage: none
    description: the path of a folder, without braces
    type: string
    pattern: ^[^{}]+$
    default: results
