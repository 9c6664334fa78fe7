# The example: TCGA breast tumours. config/README.md explains every key.
expression: config/example/expression.tsv.gz
scale: log
samples: config/example/samples.tsv

contrasts:
  basal:
    column: subtype
    protected: Basal
    other: [LumA, LumB]
  luminal_b:
    column: subtype
    protected: LumB
    other: [LumA]
    prevalence: 0.3                       # assumed, for predictive values
  subtypes:
    column: subtype
    priority: [Basal, Her2, LumB, LumA]   # gravest first
    alpha: [0.2]                          # 46 Her2 tumours allow no less than 0.14

gene_sets:
  files: [config/example/hallmark.gmt]

signatures:
  proliferation: config/example/proliferation.tsv

# Set aside to certify the recommended rule.
holdout: auto

alpha: [0.1, 0.05]
