"""The conversations: scripted travellers, and the programs that are measured on them."""
