add_library(evaluator STATIC arithmetic.c memory.c module.c run.c values.c)
target_include_directories(evaluator PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(evaluator PUBLIC m)
