# The freestanding counter drivers. Their real register access compiles only for its own target.

NOT_IN_COMMAND += kernel-shim/freestanding/access/%
NOT_TIDIED     += kernel-shim/freestanding/access/%
