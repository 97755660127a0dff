if(TARGET doca_verbs)
    softdpu_dpa_app(dpa_verbs_kernels SOURCES dpa_verbs/kernels.c OPTIONS -DSOFTDPU_API=303 -Wpedantic)
    softdpu_suite(dpa_verbs NEEDS dpa_verbs_kernels doca_verbs ibverbs net_support)
endif()
