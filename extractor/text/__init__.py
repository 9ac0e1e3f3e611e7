"""Report text: folding, language, sections and sentences, with offsets into the original."""
