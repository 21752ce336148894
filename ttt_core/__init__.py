"""Which brain networks does a test reflect?"""
