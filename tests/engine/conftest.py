import pytest

from workbench.engine import cpu_kernels


@pytest.fixture(params=[8, 16], ids="{} lanes".format)
def lanes(request, monkeypatch):
    """Generate code as for AVX2 and for AVX-512. LLVM fits either to this processor."""
    make, _, identity = cpu_kernels._target()
    target = make, request.param, f"{identity} with {request.param} lanes"
    monkeypatch.setattr(cpu_kernels, "_target", lambda: target)
    cpu_kernels.compiled.cache_clear()
    yield request.param
    cpu_kernels.compiled.cache_clear()
