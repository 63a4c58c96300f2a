"""The one client for language models: structured answers, a cache and a budget."""

from riskassets.llm.client import LLM, Answer, Prompt
from riskassets.llm.settings import DEFAULT_BUDGET, Endpoint
from riskassets.llm.usage import Usage

__all__ = ["DEFAULT_BUDGET", "LLM", "Answer", "Endpoint", "Prompt", "Usage"]
