usage:
  mandatory-flags:
    desc: Install the npgene package into the environment that runs Snakemake, as the README shows.
    flags: ""
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
