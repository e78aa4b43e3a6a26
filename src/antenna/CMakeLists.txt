file(GLOB sources CONFIGURE_DEPENDS *.cpp files/*.cpp plot/*.cpp)
target_sources(diatile PRIVATE ${sources})
