"""What Intel instructions mean, from Gen9 to Xe3, whichever syntax spells them."""
