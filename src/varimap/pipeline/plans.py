"""A round's plan, as the rules read it."""

from pathlib import Path

from pydantic import BaseModel

from varimap.pipeline.session import JobOutline


class Plan(BaseModel):
    missing: str
    """A digest of the slots that were open. A round that leaves it unchanged achieved nothing."""
    jobs: list[JobOutline] = []

    def save(self, folder: Path) -> None:
        (folder / "plan.json").write_text(self.model_dump_json(), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Plan":
        return cls.model_validate_json((folder / "plan.json").read_bytes())
