#include "numbers_bodies.hpp"
