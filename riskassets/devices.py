"""Where torch computes, and in what precision."""

import torch

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
# bfloat16 is several times faster where the processor has it, and several times slower where it does not.
_HAS_BFLOAT16 = (
    torch.cuda.is_bf16_supported(including_emulation=False)
    if DEVICE.type == "cuda"
    else torch.ops.mkldnn._is_mkldnn_bf16_supported()
)
PRECISION = torch.bfloat16 if _HAS_BFLOAT16 else torch.float32


def fast_arithmetic() -> torch.autocast:
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=_HAS_BFLOAT16)
