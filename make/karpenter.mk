# The scenarios beside the real Karpenter, whose kwok provider needs no cloud.

.PHONY: e2e-karpenter

e2e-karpenter: cluster-tools build .build/bin/karpenter ## Compare Karpenter alone and with Evenkeel, in about 13 minutes; takes ARGS
	$(go_test) ./e2e/karpenter -count=1 -v -timeout=40m -parallel=64 $(ARGS)
