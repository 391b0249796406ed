"""Lesson 22."""
