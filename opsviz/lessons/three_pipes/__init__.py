"""Lesson 21."""
