import resource
import signal
from pathlib import Path

import pytest

import npgene

EARLIER = Path(__file__).parents[1] / "data/classifier_v2_panel.json"


def test_a_rule_is_written_whole_or_not_at_all(tmp_path):
    rule, path = npgene.Classifier.load(EARLIER), tmp_path / "rule.json"
    path.write_text("earlier")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))  # like a disk that fills up
    try:
        for target in (path, tmp_path / "new.json"):
            with pytest.raises(OSError, match=f"Cannot write .*{target.name}"):
                rule.save(target)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "earlier"
    (link := tmp_path / "link.json").symlink_to(path)
    rule.save(link)
    assert npgene.Classifier.load(path).rule == rule.rule
