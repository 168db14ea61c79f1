from gainscope.engine.core import cgroups


def test_the_tightest_limit_among_a_group_and_its_ancestors_applies(tmp_path, monkeypatch):
    monkeypatch.setattr(cgroups, "_ROOT", tmp_path)
    monkeypatch.setattr(cgroups, "_MEMBERSHIP", tmp_path / "membership")
    assert (cgroups.get_cpu_limit(), cgroups.get_memory_limit()) == (None, None)

    (tmp_path / "membership").write_text("1:name=other:/x\n0::/slice/service\n")
    (service := tmp_path / "slice" / "service").mkdir(parents=True)
    (service / "cpu.max").write_text("max 100000\n")
    (service.parent / "cpu.max").write_text("150000 100000\n")
    (service / "memory.max").write_text("1000\n")
    (service.parent / "memory.max").write_text("max\n")
    (tmp_path / "memory.max").write_text("5000\n")
    assert (cgroups.get_cpu_limit(), cgroups.get_memory_limit()) == (2, 1000)
