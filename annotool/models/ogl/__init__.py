"""Optimal Graph Learning (Gao, Song, Nie, Yan, Sebe and Shen, CVPR 2015).

Eq. 1, 8           smoothness of the scores   scores.Laplacian
Eq. 2              the starting graph         estimator.StartingGraph: Eq. 13 takes its place
Eq. 3, 6, 7        the objective              estimator.OptimalGraph._minimise_objective
Eq. 4, 5           the distances a and b      graph.Candidates
Eq. 9, 10, 20, 21  the F step                 scores.ScoreStep
Eq. 11 to 13       the S step                 graph.Candidates.edges
Eq. 14             projection on the simplex  ../numerics/simplex.py
Eq. 15             the α step                 printed.WeightStep
Eq. 16, 17         the linear model W, b      ../numerics/algebra.py: LinearMap.fit
Eq. 18, 19         its term in the F step     printed.linear_term
Eq. 22 to 24       other graphs               ../reconstruction.py

By default α is not from Eq. 15, but from the labels: see ../preprocessing/view_weights.py.
"""
