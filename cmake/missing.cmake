# Collects what a build lacks, and says how to install all of it at once.
macro(diatile_note_missing name debian_packages conda_packages)
  list(APPEND diatile_missing ${name})
  list(APPEND diatile_missing_debian ${debian_packages})
  list(APPEND diatile_missing_conda ${conda_packages})
endmacro()

function(diatile_stop_if_missing)
  if(NOT diatile_missing)
    return()
  endif()
  list(REMOVE_DUPLICATES diatile_missing_debian)
  list(REMOVE_DUPLICATES diatile_missing_conda)
  list(JOIN diatile_missing ", " names)
  list(JOIN diatile_missing_debian " " debian)
  list(JOIN diatile_missing_conda " " conda)
  if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
    set(make_setup "  make setup\n")
  endif()
  message(FATAL_ERROR
    "diatile needs ${names}. Any one of these lines installs what is missing:\n" ${make_setup}
    "  sudo apt-get install ${debian}\n"
    "  conda install -c conda-forge ${conda}\n")
endfunction()
