# Memory and run time follow the size of the expression data, and double with each retry.


def unpacked_mb(path):
    factor = 1 if path.lower().endswith((".tsv", ".csv", ".txt", ".gct")) else 5
    return factor * sum(file.stat().st_size for file in files_read(Path(path))) / 1e6


EXPRESSION_MB = sum(map(unpacked_mb, INPUTS))
HELD_WHOLE = (".rds", ".rda", ".rdata", ".xls", ".xlsx")
WHOLE_MB = sum(4 * unpacked_mb(path) for path in INPUTS if path.lower().endswith(HELD_WHOLE))


def memory(wildcards, attempt):
    """Jobs hold blocks, not the file, so this levels off. R data and workbooks are held whole."""
    blocks = min(EXPRESSION_MB, 1500) + min(EXPRESSION_MB / 10, 3500)
    return int(1000 + max(blocks, WHOLE_MB)) * 2 ** (attempt - 1)


def memory_per_cpu(wildcards, attempt, threads):
    return -(-memory(wildcards, attempt) // threads)


# Slurm's plugin takes a site's default `mem_mb_per_cpu` in place of a rule's `mem_mb`.
PER_CPU = "mem_mb_per_cpu" in (workflow.resource_settings.default_resources or {})
MEMORY = {"mem_mb": memory} | ({"mem_mb_per_cpu": memory_per_cpu} if PER_CPU else {})


def minutes(per_gb):
    return lambda wildcards, attempt: int(10 + per_gb * EXPRESSION_MB / 1000) * 2 ** (attempt - 1)


def ranking_minutes(section, work=1):
    """For one shard. A scikit-learn learner takes a thousand times as long as a compiled scorer."""
    permutations = 20 if SETTINGS["permutations"] == "auto" else SETTINGS["permutations"]
    passes = work * (1 + permutations) * SETTINGS["splits"] / 11 / SETTINGS["shards"]
    scorer = SCORERS.get(SETTINGS.get(section, {}).get("scorer"), {})
    return minutes(passes * (300 if "learner" in scorer else 0.3))


def shard_threads(wildcards):
    """A share of the cores, so that the shards start side by side. A cluster's jobs share none."""
    if workflow.non_local_exec or workflow.remote_exec or not workflow.resource_settings.cores:
        return 4
    return max(1, min(8, workflow.cores // SETTINGS["shards"]))
