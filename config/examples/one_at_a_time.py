"""A plug-in design: start from each factor's first level, and change one factor at a time."""

from varimap import Design, Space


class OneAtATime(Design):
    def choose(self, space: Space):
        start = {name: space.levels(name)[0] for name in space.factors}
        for name in space.factors:
            for level in space.levels(name):
                if space.allows(configuration := start | {name: level}):
                    yield configuration
