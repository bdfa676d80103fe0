# Count the words of the example data sets `inaugurals` and `inaugural_years`, from the root of a clone:
#
#     Rscript scripts/inaugural_words.R
#
# The addresses are in the public domain, and R's quanteda holds their text. The files were made with quanteda 4.4.

library(quanteda)

addresses <- corpus_subset(data_corpus_inaugural, Year <= 2021)
words <- lapply(strsplit(tolower(as.character(addresses)), "[^a-z]+"), function(text) {
  text[nchar(text) > 2 & !text %in% stopwords("en")]
})
commonest <- names(sort(table(unlist(words)), decreasing = TRUE))[1:200]
counts <- t(sapply(words, function(text) table(factor(text, commonest))))

write_table <- function(table, name) {
  table <- data.frame(document = docnames(addresses), table, check.names = FALSE)
  write.csv(table, file.path("src/ordinate/datasets", name), row.names = FALSE, quote = FALSE)
}
write_table(counts, "inaugurals.csv")
write_table(data.frame(Year = addresses$Year, Party = addresses$Party), "inaugural_years.csv")
