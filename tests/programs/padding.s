# Linked last, so that even the last function, however short, is followed by room for a patch.
	.text
	.rept 8
	nop
	.endr
	.section .note.GNU-stack, "", %progbits
