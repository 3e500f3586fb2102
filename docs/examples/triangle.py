from dataclasses import dataclass

import irtproof


@dataclass(frozen=True, kw_only=True)
class Triangle(irtproof.Rule):
    name = "triangle"
    height: float = 3
    meet: int = 12

    def statistic(self, history, cut):
        low, high = history.log_likelihood([cut - float(self.delta), cut + float(self.delta)]).T
        return high - low

    def bounds(self, n):
        return -self.height * (1 - n / self.meet), self.height * (1 - n / self.meet)


def merit(history):
    return irtproof.information(history.bank, history.estimate("eap"))
