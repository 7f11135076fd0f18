"""Optimal Graph Learning (Gao, Song, Nie, Yan, Sebe and Shen, CVPR 2015).

Eq. 7, the objective and its alternation    estimator.py
Eq. 8 to 10, 20 and 21, the scores F        scores.py
Eq. 4, 5 and 11 to 13, the graph S          graph.py (Eq. 14: ../numerics/simplex.py)
Eq. 15, the view weights α                  printed.py
Eq. 16 to 19, the linear model              printed.py (and ../numerics/algebra.py: LinearMap)
Eq. 22 to 24, other graphs                  ../reconstruction.py
"""
