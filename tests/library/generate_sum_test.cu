#include "generate_sum_cases.hpp"
