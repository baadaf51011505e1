"""The cost of every choice and every oddity in a reading. The search returns the reading with the lowest total.

An option's cost is paid when the option is taken, and the likeliest option usually costs 0. A penalty is paid when a
reading gives a formula that authors seldom write; it makes the search revisit the choices that led there.
"""

# Thresholds of the search
FAULT = 10.0  # the first shape error
FURTHER_FAULT = FAULT / 4
FAILURE = 100 * FAULT  # a reading that raises an error
TOLERABLE = 0.65  # a total penalty that is not worth a search
SLACK = 3.0  # how much more than the best a reading may cost and still be reasonable
LARGE_GAIN = 1  # a fall in the penalty that ends a round of the search in a document

# Options for the rank of a name, as (scalar, vector, matrix), by (bold, capital, number of indices up to 2)
RANK_PRIORS: dict[tuple[bool, bool, int], tuple[float, float, float]] = {
    (False, False, 0): (0, 0.5, 4), (False, False, 1): (0, 0.5, 4), (False, False, 2): (0, 1.5, 4),
    (False, True, 0): (0, 2, 0.5), (False, True, 1): (0, 0.8, 0.9), (False, True, 2): (0, 2, 2),
    (True, False, 0): (4, 0, 1.5), (True, False, 1): (1.5, 0, 3), (True, False, 2): (0, 1, 4),
    (True, True, 0): (4, 1, 0), (True, True, 1): (1.5, 0.5, 0.3), (True, True, 2): (0, 2, 2),
}  # fmt: skip
PLAIN_VECTOR_AMONG_BOLD = 0.6
RATE_AS_VECTOR = 0.3  # α, η, λ
LEFT_FACTOR_AS_SCALAR = 2.1  # the X of Xw
OPERAND_AS_SCALAR = 0.1  # the w of Xw, over its cost as a vector
ARRAY_AS_SCALAR = 1.3  # a name that is transposed or stands in a norm
UNEXPECTED_RANK = 1.2  # another rank than the name has elsewhere
EXPECTED_RANK_PER_AXIS = 0.3
HINTED_RANK_DISCOUNT = 0.05  # the rank that the name had in earlier formulas
HINTS_IGNORED = 0.04
UNLIKELY_PARAMETER_RANK = 0.4  # whether f(x) takes a whole array, or acts on each entry

# Options for names and their scripts
UNLIKELY_RAISED_SCRIPT = 2.5  # x^{(n-1)} as a power or as an index
UNLIKELY_LETTER_SCRIPT = 1.5  # the x of S_x as a label or as an index
UNLIKELY_NUMBER_SCRIPT = 1.5  # the 1 of b_1 as a label or as an index
DIGITS_AS_ONE_INDEX = 1  # a_{12}
DIGITS_AS_TWO_INDICES_OF_VECTOR = 2
CONSTANT_AS_SYMBOL = 1  # π or e
PI_AS_CONSTANT_BESIDE_WEIGHTS = 0.3  # a bare π beside π_k
KRONECKER_DELTA_AS_SYMBOL = 1
IDENTITY_AS_SYMBOL = 1
PART_OF_CAPITAL = {"rows": 0.0, "columns": 0.4, "unrelated": 0.8}  # x_j beside X
INDEX_REACHES_INTO_SCALARS = {True: 0.2, False: 0.3}  # the j of (d - w · x)_j
INDEX_REACHES_INTO_ARRAYS = {False: 0, True: 1.5}  # the j of (Ax)_j
BOLD_ZERO_RANKS = {1: 0, 2: 0.3, 0: 0.6}
BOLD_ONE_RANKS = {1: 0, 2: 0.3, 0: 2}
UNLIKELY_TRANSPOSE_OR_POWER = 2.2  # x^T or x^t
PRIME_AS_TRANSPOSE = 0.2
PRIMES_AS_TRANSPOSE = 9
PRIME_AS_DERIVATIVE = 2.2
PRIME_AS_DERIVATIVE_OF_FUNCTION = 0.1
PRIME_AS_LABEL = 2.0

# Options for functions
UNLIKELY_CALL_OR_PRODUCT = 1.2  # f(x + y)
UNLIKELY_PRIME_BEFORE_BRACKET = 1  # f′(x) as a derivative or as a transpose
STANDARD_FUNCTION_AS_UNKNOWN = 0.2  # Γ(x)
PHI_AS_NORMAL_CDF = 0.3  # in a document, where Φ is often a feature map
UNKNOWN_FUNCTION_OF_EACH_ENTRY = 0.6
UNKNOWN_FUNCTION_OF_WHOLE_ARRAY = 0.1
UNLIKELY_MATRIX_FUNCTION = 0.3  # exp of the whole matrix or of each entry

# Options for the scope of an operator
UNLIKELY_ARGUMENT_SCOPE = 0.6  # log ab
POWER_INSIDE_ARGUMENT = 0.8  # log (a + b)² as the logarithm of the square
WIDE_DENOMINATOR_OF_FRACTION = 0.5  # 1/2x as 1/(2x)
MIXED_NUMBER = 0.3  # 2½ as a sum
MINUS_OVER_UNSEEN_BRACES = 0.3  # -{a + b} as -(a + b)
SUM_ENDS_AT_FIRST_TERM = 0.5  # although later terms use its index
UNLIKELY_SECOND_INDEX = 0.5  # the j of Σ_{i<j} as summed over or as free
PATTERN_OVER_WRITTEN_TERM = 100  # among dots; above `SLACK`, so only the checker asks for it

# Options for derivatives
UNLIKELY_DERIVATIVE_SCOPE = 0.6  # ∇ or ∂/∂x over the next factor or over all the rest
UNLIKELY_POINT_OR_FACTOR = 0.6  # the bracket of ∂f/∂x (a)
SECOND_DERIVATIVE_WITHOUT_ITS_2 = 0.5  # ∂f/∂x² as ∂²f/∂x²
TRANSPOSED_LAYOUT = 0.3  # of a gradient or a Jacobian
TRANSPOSED_LAYOUT_BY_MATRIX = 0.9  # of the derivative of a scalar by a matrix
TRANSPOSED_NABLA = 0.9
UNUSUAL_VARIABLE = 0.5  # of ∇ or a prime that names none
DIFFERENTIAL_AS_PRODUCT = 1  # dx

# Options for brackets and products
UNLIKELY_ROW_OR_COLUMN = 0.1  # (a, b, c)
LISTED_VECTORS_END_TO_END = 0.3  # (u, v) as one long vector
BINOMIAL_AS_COLUMN = 0.4
BARS_AROUND_ARRAY = {"norm": 0.5, "entrywise": 0.7}  # the determinant of a matrix costs 0
OPERATOR_NORM = 0.1
VECTOR_PRODUCTS = {"dot": 0, "entrywise": 0.2, "outer": 0.4}  # uv
SQUARED_VECTOR_AS_DOT = 0.2

# Penalties for names
NAME_AT_TWO_RANKS = 1
BOLD_NAME_DEFINED_AS_SCALAR = 1.4
DEFINITION_AGAINST_DECLARATION = FAULT / 2
MATRIX_INDEXED_FROM_OUTSIDE = 4  # the index on an enclosing bracket gives it a third axis
PARAMETER_APART_FROM_ITS_ROWS = 3  # W is a parameter, and the w_k of the loss are not its rows
FUNCTION_OF_TWO_SHAPES = 3
UNREADABLE_ASSUMPTION = 1  # the most that it adds

# Penalties for sums and relations
BROADCAST_VECTOR = 2.6  # over the rows or the columns of a matrix
BROADCAST_NUMBER = 0.6  # over a vector
BROADCAST_SCALARS = 1.2
BROADCAST_PER_SCALAR = 0.6
BIAS_OF_WRONG_RANK = 4  # the b of Xw + b
ROW_COMPARED_WITH_COLUMN = 0.3
STACKED_COLUMNS = 2  # x_1 over ... over x_n, with no transposes

# Penalties for products, quotients and powers
SCALAR_AFTER_ARRAY = 0.7
VECTOR_TIMES_VECTOR = 2.5
VECTOR_TIMES_MATRIX = 2.8
DOT_WITH_SCALAR_WEIGHT = 1.2  # w · x
INNER_PRODUCT_OF_SCALARS = 3
HADAMARD_WITH_SCALAR = 1.5
KRONECKER_WITH_SCALAR = 3
DIVISION_BY_VECTOR = 1
DIVISION_BY_MATRIX = 3
POWER_OF_VECTOR = 1.5
ARRAY_AS_EXPONENT = 3

# Penalties for operators
TRANSPOSED_SCALAR = 3
SCALAR_AS_SQUARE_MATRIX = 3
POSITIVE_PART = 0.6  # x⁺ of a scalar
PSEUDOINVERSE_OF_NON_MATRIX = 3
VECTOR_NORM_OF_MATRIX = 0.4
NORM_OF_TOO_FEW_AXES = 3  # of a scalar, or Frobenius's of a vector
GRADIENT_BY_SCALAR = 1.1
COVARIANCE_OF_MATRIX = 3
