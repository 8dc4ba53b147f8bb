"""The table of machines. A new one is a module with a `Learner`, and one entry here."""

from rebalance.learners.blend import Blend
from rebalance.learners.boosting import Boosting
from rebalance.learners.bsvc import TwoClassSvm
from rebalance.learners.ensemble import HybridEnsemble
from rebalance.learners.forest import Forest
from rebalance.learners.fusion import RULES
from rebalance.learners.homogeneous import HomogeneousSvm
from rebalance.learners.logistic import Logistic
from rebalance.learners.nusvc import OneClassSvm
from rebalance.learners.protocol import Learner
from rebalance.learners.row_length import RowLength

LEARNERS: dict[str, Learner] = {
    learner.name: learner
    for learner in (
        HomogeneousSvm("hsvm1", power=1),
        HomogeneousSvm("hsvm2", power=2),
        TwoClassSvm("bsvc"),
        OneClassSvm("nusvc"),
        *(HybridEnsemble(f"hkme-{rule}", rule=rule) for rule in RULES),
        Logistic("logistic"),
        Forest("forest"),
        Boosting("boosting"),
        Blend("blend"),
        RowLength("row-length"),
    )
}
