"""Classification trees with the splits, surrogates and cp table of R's rpart.

Every cut is first scored roughly, in whole numbers and single precision. Only the few that could
be the best are then scored in rpart's own order of operations, whose rounding decides its ties.
"""
