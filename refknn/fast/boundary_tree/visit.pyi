from typing import final

from .._core.threads import Job

@final
class Visit(Job): ...
