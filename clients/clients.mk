# The compiler does not report files that .incbin reads.
$(BUILD)/obj/api/playground.c.o: $(wildcard clients/playground/* clients/js/*.js)
